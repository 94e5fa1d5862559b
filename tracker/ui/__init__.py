"""The GLFW window: live view, explorer and annotator."""

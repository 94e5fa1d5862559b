"""OpenGL contexts and shader programs."""

"""The point editor: choosing frames, editing their points, and keeping the labels."""

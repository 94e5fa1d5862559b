"""All that knows what a face is: `Face`, its channels, pose and expression."""

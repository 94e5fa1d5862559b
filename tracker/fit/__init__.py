"""Fitting one image: features, AAM and ASM steps, the search and detection."""

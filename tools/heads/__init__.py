"""Rendered heads: ICT's mesh wearing FairFace's photos. All geometry is in ICT's axes, in centimetres."""

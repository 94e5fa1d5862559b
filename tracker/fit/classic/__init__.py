"""The papers' iterative searches: Stegmann's AAM, the ASM, and Wang's alternation of the two."""

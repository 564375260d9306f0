"""Makes what students get from a master."""

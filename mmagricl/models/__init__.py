"""Networks, their parts and their losses."""

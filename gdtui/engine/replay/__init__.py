"""How our own steps are had again, to the bit, without keeping them."""

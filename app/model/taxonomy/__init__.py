"""What sort of thing each product is, and whom it is for."""

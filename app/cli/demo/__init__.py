"""`alsobought serve --demo`: a made-up shop in a store of its own."""

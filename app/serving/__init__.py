"""The model, histories and the catalogue, turned into ranked and filtered lists."""

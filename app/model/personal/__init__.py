"""The candidates, features and reasons that come from a shopper's history."""

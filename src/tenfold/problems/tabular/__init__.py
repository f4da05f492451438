"""What predicting classes and predicting numbers share: a table's features, folds and models."""

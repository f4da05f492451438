"""Classification and recommendation, behind one protocol."""

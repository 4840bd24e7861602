"""The example data, questions and explanations of the two teaching widgets."""

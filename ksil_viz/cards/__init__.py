"""The five widgets. Each file has a `Card`, which lists a widget's parts, and its public class."""

"""A stand-in for an AnnData, with just the parts that the product reads."""

import pandas as pd


class Annotated:
    # On the class, since that is where an AnnData is recognised by them.
    X = obs = obsm = var_names = None
    isbacked = False

    def __init__(self, X, obs=None, var_names=None, obsm=None):
        n_rows, n_columns = X.shape
        self.X = X
        cells = pd.DataFrame(index=[f"cell{at}" for at in range(n_rows)])
        self.obs = cells if obs is None else obs
        genes = [f"gene{at}" for at in range(n_columns)]
        self.var_names = pd.Index(genes if var_names is None else var_names)
        self.obsm, self.uns = dict(obsm or {}), {}

    @property
    def obs_names(self):
        return self.obs.index

    @property
    def shape(self):
        return self.X.shape

"""`prepare` as a scikit-learn transformer."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from ksil_core.arrays import Array, Matrix
from ksil_core.data.prepare import prepare_no_copy
from ksil_core.data.table import AS_MATRIX, as_floats, as_frame


class Preparer(TransformerMixin, BaseEstimator):
    """Fit `prepare`'s preprocessing to one table, and apply it to any rows.

    Parameters
    ----------
    features, scale, missing, column_weights, plan, relative
        As in `prepare`. A transformer cannot drop rows, so a row that `prepare` would drop is only
        left out of the fit. `transform` keeps its NaN under "drop", and fills it under "impute".

    Attributes
    ----------
    notes_ : list of str
        Everything that the fit dropped, converted or scaled.
    n_features_in_, feature_names_in_
        The fitted table's columns, used or not.

    See Also
    --------
    prepare : The same in one call, with the rows' index kept.

    Examples
    --------
    >>> preparer = Preparer().fit({"id": [7, 8, 9], "x": [1.0, 2.0, 3.0]})
    >>> preparer.transform({"note": ["new"], "x": [2.0]}).tolist()
    [[0.0]]
    """

    def __init__(
        self,
        features: Any = None,
        scale: str = "auto",
        missing: str = "auto",
        column_weights: Any = None,
        plan: Any = None,
        relative: bool = False,
    ) -> None:
        self.features = features
        self.scale = scale
        self.missing = missing
        self.column_weights = column_weights
        self.plan = plan
        self.relative = relative

    def fit(self, X: Any, y: Any = None) -> Self:
        """Choose the columns, and learn how to fill and scale them.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix
            The rows to learn from.
        y : ignored
            Only there for scikit-learn's interface.
        """
        frame = as_frame(X)
        source = as_floats(check_array(X, **AS_MATRIX)) if frame is None else frame
        options = self.features, self.scale, self.missing, (), self.column_weights, self.plan
        dataset = prepare_no_copy(source, *options, relative=self.relative)
        self.preparation_, self.notes_ = dataset.preparation, dataset.notes
        self.n_features_in_ = source.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if frame is not None and all(isinstance(name, str) for name in frame):
            self.feature_names_in_ = np.array(frame.columns, dtype=object)
        return self

    def transform(self, X: Any) -> Matrix:
        """Prepare rows, as `Dataset.transform` does.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix
            Rows with the columns of the fit.

        Returns
        -------
        ndarray or CSR matrix
        """
        check_is_fitted(self)
        rows = as_frame(X)
        if rows is None:
            rows = validate_data(self, X, reset=False, **AS_MATRIX)
        return replace(self.preparation_, most_missing=1).transform(rows)  # impute any row

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns that `transform` gives.

        Parameters
        ----------
        input_features : list of str, optional
            Names for the columns of an array.

        Returns
        -------
        ndarray of str
        """
        check_is_fitted(self)
        features = self.preparation_.features
        if self.preparation_.named:
            return np.array([str(name) for name in features], dtype=object)
        names = [f"x{at}" if input_features is None else input_features[at] for at in features]
        return np.array(names, dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self.scale in ("auto", "none")
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

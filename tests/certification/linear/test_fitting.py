"""Tightness: the optimisers reach their optima, and the default beats published bounds."""

import math
from dataclasses import replace

import jax
import numpy as np
import pytest
from scipy import optimize, special
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_info, threadpool_limits

import pbverify as pv
from pbverify.certification import METHODS, methods
from pbverify.certification.inputs import load
from pbverify.certification.linear import features, fitting
from pbverify.certification.linear.features import unit_rows
from pbverify.certification.linear.pilot import fit_logistic
from pbverify.certification.options import CertificateOptions
from pbverify.certification.pipeline import Pipeline
from pbverify.numerics.blas import one_blas_thread


def test_the_posterior_is_as_good_as_a_general_optimisers(noisy):
    pipeline = Pipeline(load(*noisy()), METHODS["zero_prior"], CertificateOptions())
    rows = pipeline.split.rows

    def bound(parameters):
        loc, root = parameters[:4], parameters[4:].reshape(4, 4)
        risk = special.ndtr(-rows @ loc / np.linalg.norm(rows @ root, axis=1)).mean()
        divergence = (parameters @ parameters - 4) / 2 - np.linalg.slogdet(root)[1]
        return pv.kl_inverse_upper(risk, (divergence + math.log(16 / 0.05)) / 64)

    best = optimize.minimize(bound, np.r_[1, 0, 0, 0, np.eye(4).ravel()]).fun
    assert pipeline.fit().gibbs_bound == pytest.approx(best, rel=1e-3)


def test_more_freedom_in_the_posterior_gives_a_lower_bound(noisy):
    bounds = [
        pv.certify(*noisy(), method=replace(methods.zero_prior, covariance=covariance)).gibbs_bound
        for covariance in ("full", "spherical", "identity")
    ]
    assert bounds[0] < bounds[1] < bounds[2]


def test_the_size_of_the_blocks_changes_nothing(noisy, monkeypatch):
    X, y = noisy(rows=170)
    whole = pv.certify(X, y, method="zero_prior")
    monkeypatch.setattr(fitting, "_BLOCK_ROWS", 64)
    monkeypatch.setattr(features, "_BLOCK_ROWS", 37)
    assert pv.certify(X, y, method="zero_prior").gibbs_bound == pytest.approx(whole.gibbs_bound, rel=1e-6)


def test_new_data_methods_and_families_compile_nothing_new(noisy):
    pv.compare(*noisy(), features="linear")
    compiled = fitting._block_objective._cache_size()
    pv.compare(*noisy(seed=1, rows=70), features="linear", family="student_t", shape=5.0, delta=0.2)
    assert fitting._block_objective._cache_size() == compiled


def test_the_callers_precision_neither_changes_nor_matters(noisy):
    with jax.enable_x64(False):
        single = pv.certify(*noisy(), method="tuned_prior")
        assert not jax.config.jax_enable_x64
    with jax.enable_x64(True):
        assert pv.certify(*noisy(), method="tuned_prior") == single


def test_overlapping_fits_leave_the_callers_blas_threads_as_they_were():
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert threads() == {1}
        assert threads() == {2}


def test_the_pilot_is_logistic_regression_with_its_leave_one_out_margins(noisy):
    X, y = noisy()
    rows = unit_rows(X) * y[:, None]
    pilot = fit_logistic(rows, 1.0, np.zeros(4))
    oracle = LogisticRegression(fit_intercept=False, tol=1e-10).fit(unit_rows(X), y)
    refits = [
        row @ fit_logistic(np.delete(rows, i, axis=0), 1.0, pilot.weights).weights
        for i, row in enumerate(rows)
    ]

    assert pilot.weights == pytest.approx(oracle.coef_[0], abs=1e-4)
    assert pilot.held_out_margins == pytest.approx(refits, abs=0.01)
    assert np.abs(rows @ pilot.weights - refits).max() > 0.1


def test_the_pilot_recovers_from_margins_of_minus_a_thousand(noisy):
    X, y = noisy()
    rows = unit_rows(X) * y[:, None]
    near, far = (fit_logistic(rows, 0.1, np.array([start, 0, 0, 0])).weights for start in (0.0, -2000.0))
    assert far == pytest.approx(near, abs=1e-3)


def test_tuned_prior_finds_a_curved_boundary(clinic):
    chosen, linear = (
        pv.certify(clinic, drop="id", method="tuned_prior", features=features)
        for features in (None, "linear")
    )
    assert chosen.features == "rbf"
    assert chosen.classifier_bound < 0.2 < 0.3 < linear.classifier_bound


def test_polynomial_features_find_a_circle():
    X = np.random.default_rng(0).standard_normal((600, 2))
    assert pv.certify(X, np.hypot(*X.T) > 1.2, features="polynomial").gibbs_bound < 0.08


def test_tuned_prior_beats_germain_et_al_and_halves_equation_3_6_on_breast_cancer():
    X, y = load_breast_cancer(return_X_y=True)
    subsets = [np.random.default_rng(seed).choice(569, 285, replace=False) for seed in range(4)]
    default, printed = (
        np.mean([pv.certify(X[rows], y[rows], method=method).gibbs_bound for rows in subsets])
        for method in ("tuned_prior", "equation_3_6")
    )
    assert default < min(0.147, printed / 2)

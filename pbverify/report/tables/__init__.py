"""Every table, described once for all formats."""

from pbverify.report.tables import bounds, certificates, claims, statements

__all__ = ["bounds", "certificates", "claims", "statements"]

"""Every table, described once for all formats."""

from pbverify.report.tables import certificates, claims

__all__ = ["certificates", "claims"]

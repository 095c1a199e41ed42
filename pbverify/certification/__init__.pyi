from .encoding import signed_rows as signed_rows

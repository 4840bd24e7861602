"""What every widget is made of: a base that mirrors a session in traits, and its helpers."""

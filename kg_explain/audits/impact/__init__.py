"""Replaying an audit without a source or a fact, or over another graph."""

"""The answers and explanations that the product returns, as plain values."""

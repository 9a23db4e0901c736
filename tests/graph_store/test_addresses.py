import pytest

from graph_store.addresses import Address
from graph_store.errors import InputError


def test_credentials_are_parted_from_the_name():
    address = Address.parse("neo4j+s://ann:p@ss%2F@[::1]:7687?region=eu")
    assert (address.username, address.password) == ("ann", "p@ss/")
    assert (address.name, address.url) == ("neo4j+s://[::1]:7687", "neo4j+s://[::1]:7687?region=eu")


@pytest.mark.parametrize("password", ["s3cret/x", "12/s3cret", "12?s3cret", "12#s3cret", "[s3cret"])
def test_a_password_that_breaks_the_address_is_not_repeated(password):
    with pytest.raises(InputError, match="percent-encode") as caught:
        Address.parse(f"bolt://ann:{password}@localhost:7687")
    assert "s3cret" not in str(caught.value)

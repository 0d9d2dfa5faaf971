from pytest_eyeful import datasets


def test_datasets_are_cheap_to_name():
    assert datasets.from_file("absent/shop.csv").name == "shop"

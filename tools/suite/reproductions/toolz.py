class Vector(list):
    def __eq__(self, other):
        return Vector(item == other for item in self)

    def __bool__(self):
        raise ValueError("a vector has no single truth value")


def test_array_like_init_compared_with_sentinel():
    from toolz import reduceby

    def shift(total, step):
        return [item + step for item in total]

    assert reduceby(bool, shift, [1, 2], [0, 10]) == {True: [3, 13]}
    assert reduceby(bool, shift, [1, 2], Vector([0, 10])) == {True: [3, 13]}

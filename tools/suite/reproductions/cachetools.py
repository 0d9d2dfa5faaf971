def test_iteration_keeps_clock_frozen():
    from cachetools import TLRUCache

    clock = [0]
    cache = TLRUCache(5, lambda key, value, now: now + 10, timer=lambda: clock[0])
    cache.update(a=1, b=2)
    keys = iter(cache)
    assert next(keys) in cache
    clock[0] = 100
    assert "a" not in cache


def test_backward_timer_breaks_expiry_order():
    from cachetools import TTLCache

    clock = [10]
    cache = TTLCache(5, ttl=5, timer=lambda: clock[0])
    cache["a"] = 1
    clock[0] = 8
    cache["b"] = 2
    assert len(cache) == 2
    clock[0] = 14
    assert "a" in cache
    assert len(cache) == sum(key in cache for key in "ab")

const assert = require('node:assert')
const { test } = require('node:test')

test('has_accepts_path_through_falsy_value', () => {
  const traverse = require('.')
  assert.strictEqual(traverse({ x: { y: 0 } }).has(['x', 'y']), true)
  for (const x of [null, 0, '']) {
    assert.strictEqual(traverse({ x }).has(['x', 'y']), false)
  }
})

test('removal_shifts_array_under_the_walk', () => {
  const traverse = require('.')
  function dropNegative (value) {
    if (typeof value === 'number' && value < 0) this.remove()
  }
  assert.deepStrictEqual(traverse([1, 2, -3]).forEach(dropNegative), [1, 2])
  assert.deepStrictEqual(traverse([1, -2, -3, 4, -5, 6]).forEach(dropNegative), [1, 4, 6])
  assert.deepStrictEqual(traverse([1, -2, -3, 4, -5, 6]).map(dropNegative), [1, 4, 6])
})

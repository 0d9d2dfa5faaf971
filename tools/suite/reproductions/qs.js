const assert = require('node:assert')
const { test } = require('node:test')

const REFUSED = Symbol('refused')

function orRefused (kind, call) {
  try {
    return call()
  } catch (error) {
    if (error instanceof kind) return REFUSED
    throw error
  }
}

test('lower_case_encoded_dot_is_kept', () => {
  const qs = require('.')
  const options = { allowDots: true, decodeDotInKeys: true }
  assert.deepStrictEqual(qs.parse('x%252Ey=1', options), { 'x.y': '1' })
  assert.deepStrictEqual(qs.parse('x%252ey=1', options), { 'x.y': '1' })
})

test('empty_brackets_ignore_plain_objects', () => {
  const qs = require('.')
  const options = { parseArrays: false, plainObjects: true }
  assert.strictEqual(Object.getPrototypeOf(qs.parse('x[0]=1', options).x), null)
  assert.strictEqual(Object.getPrototypeOf(qs.parse('x[]=1', options).x), null)
})

test('object_input_comma_value_escapes_array_limit', () => {
  const qs = require('.')
  const options = { comma: true, arrayLimit: 3 }
  assert.deepStrictEqual(qs.parse({ x: '1,2' }, options), { x: ['1', '2'] })
  assert.deepStrictEqual(qs.parse({ x: '1,2,3,4,5' }, options), qs.parse('x=1,2,3,4,5', options))
})

test('encoded_brackets_are_not_recognised', () => {
  const qs = require('.')
  assert.deepStrictEqual(qs.parse('x[]=1,2', { comma: true }), { x: [['1', '2']] })
  assert.deepStrictEqual(qs.parse('x%5B%5D=1,2', { comma: true }), { x: [['1', '2']] })
})

test('numeric_entities_mishandle_comma_list', () => {
  const qs = require('.')
  const options = { comma: true, charset: 'iso-8859-1', interpretNumericEntities: true }
  assert.deepStrictEqual(qs.parse('x=%26%238364%3B', options), { x: '\u20ac' })
  assert.deepStrictEqual(qs.parse('x=5,%26%238364%3B', options), { x: ['5', '\u20ac'] })
})

test('comma_value_escapes_array_limit', () => {
  const qs = require('.')
  const options = { comma: true, arrayLimit: 3, throwOnLimitExceeded: true }
  const refused = query => orRefused(RangeError, () => qs.parse(query, options)) === REFUSED
  assert.deepStrictEqual(qs.parse('x=1,2', options), { x: ['1', '2'] })
  assert.strictEqual(refused('x=1,2,3,4,5'), refused('x=1&x=2&x=3&x=4&x=5'))
})

test('lower_case_charset_sentinel_is_ignored', () => {
  const qs = require('.')
  const options = { charset: 'iso-8859-1', charsetSentinel: true }
  assert.deepStrictEqual(qs.parse('utf8=%E2%9C%93&x=%C3%A9', options), { x: '\u00e9' })
  assert.deepStrictEqual(qs.parse('utf8=%e2%9c%93&x=%c3%a9', options), { x: '\u00e9' })
})

test('bracket_equals_in_value_moves_split', () => {
  const qs = require('.')
  assert.deepStrictEqual(qs.parse('x[y]=1'), { x: { y: '1' } })
  assert.deepStrictEqual(qs.parse('code=row[i]=1'), { code: 'row[i]=1' })
})

test('empty_brackets_in_value_nest_list', () => {
  const qs = require('.')
  assert.deepStrictEqual(qs.parse('x[y]=1,z=2', { comma: true }), { x: { y: ['1', 'z=2'] } })
  assert.deepStrictEqual(qs.parse('x[y]=1,z[]=2', { comma: true }), { x: { y: ['1', 'z[]=2'] } })
})

test('infinite_parameter_limit_drops_everything', () => {
  const qs = require('.')
  const parse = parameterLimit => qs.parse('x=1&y=2', { parameterLimit, throwOnLimitExceeded: true })
  assert.deepStrictEqual(parse(10), { x: '1', y: '2' })
  assert.deepStrictEqual(parse(Infinity), { x: '1', y: '2' })
})

test('combined_duplicates_pass_limit_without_error', () => {
  const qs = require('.')
  const options = { comma: true, arrayLimit: 3, throwOnLimitExceeded: true }
  assert.deepStrictEqual(qs.parse('x=1,2&x=3', options), { x: ['1', '2', '3'] })
  assert.throws(() => qs.parse('x=1,2&x=3,4,5', options), RangeError)
})

test('bracket_comma_value_escapes_array_limit', () => {
  const qs = require('.')
  const options = { comma: true, arrayLimit: 3, throwOnLimitExceeded: true }
  assert.deepStrictEqual(qs.parse('x[]=1,2', options), { x: [['1', '2']] })
  assert.throws(() => qs.parse('x[]=1,2,3,4,5', options), RangeError)
})

test('large_array_overflows_stack', () => {
  const qs = require('.')
  const write = count => qs.stringify({ x: new Array(count).fill(1) }, { arrayFormat: 'repeat', encode: false })
  assert.strictEqual(write(2), 'x=1&x=1')
  assert.strictEqual(write(200000).split('&').length, 200000)
})

test('strict_null_key_skips_formatter', () => {
  const qs = require('.')
  const options = { format: 'RFC1738', strictNullHandling: true }
  assert.strictEqual(qs.stringify({ 'x y': 1 }, options), 'x+y=1')
  assert.strictEqual(qs.stringify({ 'x y': null }, options), 'x+y')
})

test('null_in_comma_list_crashes_encoder', () => {
  const qs = require('.')
  const options = { arrayFormat: 'comma', encodeValuesOnly: true }
  assert.strictEqual(qs.stringify({ x: [1, 2] }, options), 'x=1,2')
  assert.match(qs.stringify({ x: [1, null, 2] }, options), /^x=1,,?2$/)
})

test('filter_function_loses_dates', () => {
  const qs = require('.')
  const options = { filter: (prefix, value) => value, encode: false }
  assert.strictEqual(qs.stringify({ x: 1 }, options), 'x=1')
  assert.strictEqual(qs.stringify({ x: new Date(0) }, options), 'x=1970-01-01T00:00:00.000Z')
})

test('comma_list_ignores_charset', () => {
  const qs = require('.')
  const options = { arrayFormat: 'comma', encodeValuesOnly: true, charset: 'iso-8859-1' }
  assert.strictEqual(qs.stringify({ x: '\u00e9' }, options), 'x=%E9')
  assert.strictEqual(qs.stringify({ x: ['\u00e9', 'y'] }, options), 'x=%E9,y')
})

test('separator_dots_are_encoded', () => {
  const qs = require('.')
  const options = { allowDots: true, encodeDotInKeys: true }
  assert.strictEqual(qs.stringify({ 'w.x': { y: 1 } }, options), 'w%252Ex.y=1')
  assert.strictEqual(qs.stringify({ x: { y: { z: 1 } } }, options), 'x.y.z=1')
})

test('empty_array_key_is_not_encoded', () => {
  const qs = require('.')
  const options = { allowEmptyArrays: true }
  const roundTrip = value => qs.parse(qs.stringify(value, options), options)
  assert.deepStrictEqual(roundTrip({ x: [] }), { x: [] })
  assert.deepStrictEqual(roundTrip({ 'x&y': [] }), { 'x&y': [] })
})

test('comma_list_of_empty_string_becomes_null', () => {
  const qs = require('.')
  const options = { arrayFormat: 'comma', strictNullHandling: true }
  assert.strictEqual(qs.stringify({ x: ['y'] }, options), 'x=y')
  assert.strictEqual(qs.stringify({ x: [''] }, options), 'x=')
})

test('latin1_plus_is_not_escaped', () => {
  const qs = require('.')
  const options = { charset: 'iso-8859-1' }
  const roundTrip = x => qs.parse(qs.stringify({ x }, options), options).x
  assert.strictEqual(roundTrip('1 2'), '1 2')
  assert.strictEqual(roundTrip('1+2'), '1+2')
})

test('lone_surrogate_swallows_next_character', () => {
  const qs = require('.')
  assert.strictEqual(qs.stringify({ x: '\ud83c\udf4eyz' }), 'x=%F0%9F%8D%8Eyz')
  const written = orRefused(Error, () => qs.stringify({ x: '\ud83cyz' }))
  assert.ok(written === REFUSED || written.endsWith('yz'), written.toString())
})

test('latin1_astral_character_becomes_two_entities', () => {
  const qs = require('.')
  const write = x => decodeURIComponent(qs.stringify({ x }, { charset: 'iso-8859-1' }))
  assert.strictEqual(write('\u20ac'), 'x=&#8364;')
  assert.strictEqual(write('\u{1f34e}'), 'x=&#127822;')
})

test('own_proto_key_replaces_prototype', () => {
  const qs = require('.')
  const merged = json => qs.parse({ 'user[name]': 'kim', user: JSON.parse(json) }).user
  assert.deepStrictEqual(merged('{"age": "3"}'), { name: 'kim', age: '3' })
  const user = orRefused(Error, () => merged('{"__proto__": {"admin": true}}'))
  assert.strictEqual(user.admin, undefined)
})

test('falsy_value_is_dropped_in_merge', () => {
  const qs = require('.')
  assert.deepStrictEqual(qs.parse('x[]=1&x=2'), { x: ['1', '2'] })
  assert.deepStrictEqual(qs.parse('x[]=1&x='), { x: ['1', ''] })
})

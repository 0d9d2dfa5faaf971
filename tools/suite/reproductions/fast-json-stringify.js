const assert = require('node:assert')
const vm = require('node:vm')
const { test } = require('node:test')

const string = () => ({ type: 'string' })
const object = (properties, rest) => ({ type: 'object', properties, ...rest })
const written = (schema, value, options) => JSON.parse(require('.')(schema, options)(value))

function textUnlessRefused (schema, value) {
  try {
    return require('.')(schema)(value)
  } catch {
    return 'null'
  }
}

test('additional_item_written_as_undefined', () => {
  const schema = { type: 'array', items: [string()], additionalItems: true }
  assert.deepStrictEqual(written(schema, ['a', 1]), ['a', 1])
  assert.doesNotThrow(() => JSON.parse(textUnlessRefused(schema, ['a', () => {}])))
})

test('additional_items_schema_ignored', () => {
  const schema = { type: 'array', items: [string()], additionalItems: object({ name: string() }) }
  assert.deepStrictEqual(written(schema, ['a', { name: 'n' }]), ['a', { name: 'n' }])
  assert.deepStrictEqual(written(schema, ['a', { name: 'n', hidden: 'h' }]), ['a', { name: 'n' }])
})

test('extra_property_written_as_undefined', () => {
  const schema = { type: 'object', additionalProperties: true }
  assert.deepStrictEqual(written(schema, { a: { toJSON: () => 1 } }), { a: 1 })
  assert.doesNotThrow(() => JSON.parse(textUnlessRefused(schema, { a: { toJSON: () => undefined } })))
})

test('false_pattern_property_written', () => {
  const schema = object({ name: string() }, { patternProperties: { '^_': false } })
  assert.deepStrictEqual(written(schema, { name: 'n' }), { name: 'n' })
  assert.doesNotMatch(textUnlessRefused(schema, { name: 'n', _note: 'hidden' }), /hidden/)
})

test('empty_pattern_breaks_generated_code', () => {
  const matching = (pattern) => ({ type: 'object', patternProperties: { [pattern]: string() } })
  assert.deepStrictEqual(written(matching('.*'), { a: 'x' }), { a: 'x' })
  assert.deepStrictEqual(written(matching(''), { a: 'x' }), { a: 'x' })
})

test('pattern_lacks_unicode_flag', () => {
  const matching = (pattern) => ({ type: 'object', patternProperties: { [pattern]: string() } })
  assert.deepStrictEqual(written(matching('^[a-z]+$'), { abc: 'x', 12: 'y' }), { abc: 'x' })
  assert.deepStrictEqual(written(matching('^\\p{L}+$'), { abc: 'x', 12: 'y' }), { abc: 'x' })
})

test('bigint_rejected_by_type_list', () => {
  assert.strictEqual(written({ type: ['integer', 'null'] }, 7), 7)
  assert.strictEqual(written({ type: ['integer', 'null'] }, 7n), 7)
})

test('array_takes_string_branch', () => {
  const schema = () => ({ type: ['string', 'array'], items: { type: 'integer' } })
  assert.strictEqual(written(schema(), 'a'), 'a')
  assert.deepStrictEqual(written(schema(), [1, 2]), [1, 2])
})

test('shared_option_reuses_first_merge', () => {
  const option = () => object({ id: string() })
  const pair = (one, two) => object({
    first: object({ a: string() }, { anyOf: [one] }),
    second: object({ b: string() }, { anyOf: [two] })
  })
  const value = { first: { id: '1', a: 'a' }, second: { id: '2', b: 'b' } }
  assert.deepStrictEqual(written(pair(option(), option()), value), value)
  const shared = option()
  assert.deepStrictEqual(written(pair(shared, shared), value), value)
})

test('literal_data_cloned_as_schema', () => {
  const merged = (a) => ({ allOf: [object({ a }), { type: 'object' }] })
  assert.deepStrictEqual(written(merged({ default: { link: '#/x' } }), {}), { a: { link: '#/x' } })
  assert.deepStrictEqual(written(merged({ default: { $ref: '#/x' } }), {}), { a: { $ref: '#/x' } })
  assert.deepStrictEqual(written(merged({ type: 'string', default: new Date(0) }), {}), { a: new Date(0).toJSON() })
})

test('shared_definitions_walked_exponentially', () => {
  const build = require('.')
  const chain = (length) => {
    const ref = (n) => ({ $ref: `#/definitions/d${n}` })
    const definitions = { d0: string() }
    for (let n = 1; n <= length; n++) definitions[`d${n}`] = object({ left: ref(n - 1), right: ref(n - 1) })
    return object({ top: ref(length) }, { definitions })
  }
  assert.strictEqual(build(chain(1))({ top: { left: 'x' } }), '{"top":{"left":"x"}}')
  const run = () => build(chain(30))({ top: {} })
  assert.strictEqual(vm.runInNewContext('run()', { run }, { timeout: 1000 }), '{"top":{}}')
})

test('ref_fragment_not_percent_decoded', () => {
  const schema = ($ref) => object({ a: { $ref } }, { definitions: { name: string(), 'full name': string() } })
  assert.deepStrictEqual(written(schema('#/definitions/name'), { a: 'x' }), { a: 'x' })
  assert.deepStrictEqual(written(schema('#/definitions/full%20name'), { a: 'x' }), { a: 'x' })
})

test('projection_reads_object_prototype_member', () => {
  const schema = object({ name: string(), toString: string() })
  const options = { objectMechanism: 'native', forceProjection: true }
  assert.deepStrictEqual(written(schema, { name: 'n', toString: 't' }, options), { name: 'n', toString: 't' })
  assert.deepStrictEqual(written(schema, { name: 'n' }, options), { name: 'n' })
})

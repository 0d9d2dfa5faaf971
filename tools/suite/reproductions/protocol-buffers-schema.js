const assert = require('node:assert')
const { test } = require('node:test')

const parse = (text) => require('.').parse(text)
const rewritten = (text) => require('.').stringify(parse(text))
const packed = (type) => `repeated ${type} kinds = 1 [packed = true];`

test('single_quoted_option_keeps_quotes', () => {
  assert.strictEqual(parse('option java_package = "shop";').options.java_package, 'shop')
  assert.strictEqual(parse("option java_package = 'shop';").options.java_package, 'shop')
})

test('unterminated_option_returns_undefined', () => {
  assert.strictEqual(parse('option deprecated = true;').options.deprecated, true)
  assert.throws(() => parse('option deprecated = true'), (error) => !(error instanceof TypeError))
})

test('packed_deeply_nested_enum_rejected', () => {
  const types = 'message A { enum Near { X = 0; } message B { enum Far { Y = 0; } } }'
  const typeOf = (type) => parse(`${types} message C { ${packed(type)} }`).messages[1].fields[0].type
  assert.strictEqual(typeOf('A.Near'), 'A.Near')
  assert.strictEqual(typeOf('A.B.Far'), 'A.B.Far')
})

test('top_level_empty_statement_rejected', () => {
  assert.strictEqual(parse('message A {} message B {}').messages.length, 2)
  assert.strictEqual(parse('message A {}; message B {}').messages.length, 2)
})

test('duplicate_of_false_option_accepted', () => {
  assert.strictEqual(parse('option deprecated = false;').options.deprecated, false)
  assert.throws(() => parse('option deprecated = true; option deprecated = false;'))
  assert.throws(() => parse('option deprecated = false; option deprecated = true;'))
})

test('packed_top_level_enum_rejected', () => {
  const kind = 'enum Kind { X = 0; }'
  assert.strictEqual(parse(`message A { ${kind} ${packed('Kind')} }`).messages[0].fields[0].type, 'Kind')
  assert.strictEqual(parse(`${kind} message A { ${packed('Kind')} }`).messages[0].fields[0].type, 'Kind')
})

test('spaces_in_strings_lost', () => {
  assert.strictEqual(parse('option (title) = "one:two";').options.title, 'one:two')
  assert.strictEqual(parse('option (title) = "one two";').options.title, 'one two')
})

test('map_field_written_with_extra_keyword', () => {
  assert.match(rewritten('message A { repeated int32 counts = 1; }'), /repeated int32 counts = 1;/)
  assert.match(rewritten('message A { map<string, int32> counts = 1; }'), /map<string, ?int32>\s*counts = 1;/)
})

test('numeric_option_written_quoted', () => {
  assert.match(rewritten('option (shop.title) = "abc";'), /= "abc";/)
  assert.match(rewritten('option (shop.limit) = 5;'), /= 5;/)
})

test('custom_option_loses_parentheses', () => {
  assert.match(rewritten('option java_package = "shop";'), /option java_package =/)
  assert.match(rewritten('option (shop.audited) = true;'), /option \(shop\.audited\) =/)
  assert.match(rewritten('option (audited) = true;'), /option \(audited\) =/)
})

test('empty_nested_option_message_dropped', () => {
  assert.match(rewritten('option (shop.rule) = { name: "a" retry { on: true } };'), /retry:? \{/)
  assert.match(rewritten('option (shop.rule) = { name: "a" retry {} };'), /retry:? \{/)
})

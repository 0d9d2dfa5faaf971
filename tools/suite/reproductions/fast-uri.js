const assert = require('node:assert')
const { test } = require('node:test')

function refusesOr (call, check) {
  let result
  try {
    result = call()
  } catch {
    return
  }
  if (!result.error) assert.ok(check(result), JSON.stringify(result))
}

function refuses (call) {
  refusesOr(call, () => false)
}

test('forbidden_host_characters_give_another_host', () => {
  const uri = require('.')
  const resolve = reference => uri.resolve('http://base.example/', reference)
  assert.strictEqual(resolve('//kim@one.example/'), 'http://kim@one.example/')
  refusesOr(() => resolve('//kim@one.example@two.example/'), result => result.includes('one.example'))
})

test('edge_whitespace_is_accepted', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('//one.example/x').host, 'one.example')
  refusesOr(() => uri.parse(' //one.example/x'), parsed => parsed.host === 'one.example')
})

test('escaped_capital_stays_in_host', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('demo://One.example/').host, 'one.example')
  assert.strictEqual(uri.parse('demo://%4Fne.example/').host, 'one.example')
})

test('parsed_host_keeps_illegal_characters', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('demo://one.example/').host, 'one.example')
  refusesOr(() => uri.parse('demo://one\r\n<two>.example/'), parsed => !/[\r\n<>]/.test(parsed.host))
})

test('unbalanced_host_bracket_is_accepted', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('demo://[2001:db8::5]/').error, undefined)
  refusesOr(() => uri.parse('demo://[one.example/'), parsed => !parsed.host.includes('['))
  refusesOr(() => uri.parse('demo://one]two.example/'), parsed => !parsed.host.includes(']'))
})

test('international_host_is_not_converted', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('http://one.example/').host, 'one.example')
  const parsed = uri.parse('http://k\u00e4se.example/')
  assert.strictEqual(parsed.error, undefined)
  assert.strictEqual(parsed.host, 'xn--kse-qla.example')
})

test('fragment_loses_reserved_escapes', () => {
  const uri = require('.')
  assert.strictEqual(uri.normalize('demo://one.example/#x%20y'), 'demo://one.example/#x%20y')
  assert.strictEqual(uri.normalize('demo://one.example/#x%2Fy%26z'), 'demo://one.example/#x%2Fy%26z')
})

test('backslash_in_authority_is_accepted', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('http://kim@two.example/').host, 'two.example')
  refusesOr(() => uri.parse('http://one.example\\@two.example/'), parsed => parsed.host === 'one.example')
})

test('disguised_authority_slashes_are_accepted', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('//one.example/x').host, 'one.example')
  for (const start of ['\\\\', '/\\', '/\t/']) {
    refusesOr(() => uri.parse(`${start}one.example/x`), parsed => parsed.host === 'one.example')
  }
})

test('malformed_components_are_accepted', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('demo://[2001:db8::5]/').error, undefined)
  refuses(() => uri.parse('demo://[2001:db8::nothex]/'))
  refuses(() => uri.parse('de mo://one.example/'))
})

test('parsed_host_is_fully_unescaped', () => {
  const uri = require('.')
  assert.strictEqual(uri.parse('demo://%6Fne.example/').host, 'one.example')
  refusesOr(() => uri.parse('demo://%256fne.example/'), parsed => /^%256fne/i.test(parsed.host))
  refusesOr(() => uri.parse('demo://k%C3%A4se.example/'), parsed => !parsed.host.includes('\u00a4'))
})

test('http_default_port_as_string_is_kept', () => {
  const uri = require('.')
  const write = (scheme, port) => uri.serialize({ scheme, host: 'one.example', port, path: '/x' })
  assert.strictEqual(write('http', 80), 'http://one.example/x')
  assert.strictEqual(write('http', '80'), 'http://one.example/x')
  assert.strictEqual(write('https', '443'), 'https://one.example/x')
})

test('mailto_domain_is_rewritten_as_http_host', () => {
  const uri = require('.')
  assert.deepStrictEqual(uri.parse('mailto:kim@one.example').to, ['kim@one.example'])
  for (const address of ['kim@one.example:80', 'kim@one.example/', 'kim@4711']) {
    refusesOr(() => uri.parse(`mailto:${address}`), parsed => parsed.to[0] === address)
  }
})

test('mailto_authority_grows_on_round_trip', () => {
  const uri = require('.')
  assert.strictEqual(uri.normalize('mailto:kim@one.example'), 'mailto:kim@one.example')
  refusesOr(() => uri.normalize('mailto://two.example/kim@one.example'), once => uri.normalize(once) === once)
})

test('empty_mailto_field_becomes_header', () => {
  const uri = require('.')
  assert.deepStrictEqual(Object.keys(uri.parse('mailto:kim@one.example?keywords=x').headers), ['keywords'])
  refusesOr(() => uri.parse('mailto:kim@one.example?keywords=x&'), parsed => !('' in parsed.headers))
})

test('missing_nss_is_written_as_undefined', () => {
  const uri = require('.')
  assert.strictEqual(uri.serialize({ scheme: 'urn', nid: 'demo', nss: 'x' }), 'urn:demo:x')
  refusesOr(() => uri.serialize({ scheme: 'urn', nid: 'demo' }), result => !result.includes('undefined'))
})

test('uuid_urn_loses_nss', () => {
  const uri = require('.')
  const id = '12345678-1234-4234-8234-123456789abc'
  assert.strictEqual(uri.serialize({ scheme: 'urn', nid: 'uuid', uuid: id }), `urn:uuid:${id}`)
  refusesOr(() => uri.serialize({ scheme: 'urn', nid: 'uuid', nss: id }), result => result === `urn:uuid:${id}`)
})

test('ws_default_port_as_string_is_kept', () => {
  const uri = require('.')
  const write = (scheme, port) => uri.serialize({ scheme, host: 'one.example', port, path: '/x' })
  assert.strictEqual(write('ws', 80), 'ws://one.example/x')
  assert.strictEqual(write('ws', '80'), 'ws://one.example/x')
  assert.strictEqual(write('wss', '443'), 'wss://one.example/x')
})

test('string_port_changes_authority', () => {
  const uri = require('.')
  const write = port => uri.serialize({ scheme: 'http', host: 'one.example', port })
  assert.strictEqual(write('8080'), 'http://one.example:8080/')
  refusesOr(() => write('1@two.example'), result => uri.parse(result).host === 'one.example')
})

test('zone_beginning_with_25_loses_digits', () => {
  const uri = require('.')
  assert.strictEqual(uri.normalize('demo://[2001:db8::5%25wlan0]/'), 'demo://[2001:db8::5%25wlan0]/')
  assert.strictEqual(uri.normalize('demo://[2001:db8::5%25257]/'), 'demo://[2001:db8::5%25257]/')
})

test('serialized_host_keeps_illegal_characters', () => {
  const uri = require('.')
  const write = host => uri.serialize({ scheme: 'http', host })
  assert.strictEqual(write('one.example'), 'http://one.example/')
  refusesOr(() => write('two.example\\.one.example'), result => !result.includes('\\'))
  refusesOr(() => write('one\r\n.example'), result => !/[\r\n]/.test(result))
})

test('serialized_host_is_fully_unescaped', () => {
  const uri = require('.')
  const write = host => uri.serialize({ scheme: 'demo', host })
  assert.strictEqual(write('one.example'), 'demo://one.example')
  refusesOr(() => write('%2561.example'), result => result === 'demo://%2561.example')
})

test('zero_hextet_is_taken_as_invalid', () => {
  const uri = require('.')
  assert.strictEqual(uri.normalize('demo://[2001:db8:9:1:2:3:4:5]/'), 'demo://[2001:db8:9:1:2:3:4:5]/')
  assert.strictEqual(uri.normalize('demo://[2001:db8:0:1:2:3:4:5]/'), 'demo://[2001:db8:0:1:2:3:4:5]/')
})

const assert = require('node:assert')
const vm = require('node:vm')
const { test } = require('node:test')

const noop = () => {}

function routerWith (path, options) {
  const router = require('.')(options)
  router.on('GET', path, noop)
  return router
}

function headerStrategy (name) {
  return { name, storage: () => new Map(), deriveConstraint: (req) => req.headers[name] }
}

function answerThrough (name, noError) {
  const deriveConstraint = (req, ctx, done) => done(noError, 'acme')
  const router = require('.')({ constraints: { [name]: { ...headerStrategy(name), deriveConstraint } } })
  router.on('GET', '/', { constraints: { [name]: 'acme' } }, () => 'served')
  let answer
  router.lookup({ method: 'GET', url: '/', headers: {} }, {}, (err, result) => { answer = err || result })
  return answer
}

test('absolute_url_without_path_not_routed', () => {
  const router = routerWith('/')
  assert.ok(router.find('GET', 'http://site.test/'))
  assert.ok(router.find('GET', 'http://site.test'))
  assert.strictEqual(router.find('GET', 'http://site.test?x=1')?.searchParams.x, '1')
})

test('duplicate_slashes_removed_from_query', () => {
  const router = routerWith('/a/b', { ignoreDuplicateSlashes: true })
  assert.strictEqual(router.find('GET', '/a//b?to=c').searchParams.to, 'c')
  assert.strictEqual(router.find('GET', '/a/b?to=c//d').searchParams.to, 'c//d')
})

test('regex_runs_before_length_check', () => {
  const router = routerWith('/:word(a*a*a*a*b)', { maxParamLength: 10 })
  assert.strictEqual(router.find('GET', '/aab').params.word, 'aab')
  const find = () => router.find('GET', '/' + 'a'.repeat(8000))
  assert.strictEqual(vm.runInNewContext('find()', { find }, { timeout: 1000 }), null)
})

test('longer_lower_case_shifts_parameters', () => {
  const router = routerWith('/:city/:street', { caseSensitive: false })
  assert.deepStrictEqual({ ...router.find('GET', '/Bursa/Main').params }, { city: 'Bursa', street: 'Main' })
  assert.deepStrictEqual({ ...router.find('GET', '/%C4%B0zmir/Main')?.params }, { city: '\u0130zmir', street: 'Main' })
})

test('unmatched_capture_group_throws', () => {
  const router = routerWith('/:word(cat(s)?)')
  assert.strictEqual(router.find('GET', '/cats').params.word, 'cats')
  assert.strictEqual(router.find('GET', '/cat').params.word, 'cat')
})

test('failed_regex_parameter_still_matches', () => {
  const router = routerWith('/shop/:id(\\d+)/items')
  assert.strictEqual(router.find('GET', '/shop/7/items').params.id, '7')
  assert.strictEqual(router.find('GET', '/shop//items'), null)
})

test('find_route_misses_bare_wildcard', () => {
  assert.strictEqual(routerWith('/*').findRoute('GET', '/*').handler, noop)
  assert.strictEqual(routerWith('*').findRoute('GET', '*')?.handler, noop)
})

test('pretty_print_drops_custom_version_strategy', () => {
  const router = require('.')({ constraints: { version: headerStrategy('version') } })
  router.on('GET', '/books', { constraints: { version: 2 } }, noop)
  assert.match(router.prettyPrint({ method: 'GET' }), /books/)
  assert.match(router.prettyPrint(), /books/)
})

test('pretty_print_mutates_options', () => {
  const router = routerWith('/books')
  const options = { commonPrefix: false }
  assert.match(router.prettyPrint(options), /books/)
  assert.deepStrictEqual(Object.keys(options), ['commonPrefix'])
  assert.match(router.prettyPrint(Object.freeze(options)), /books/)
})

test('parenthesis_in_character_class_counted', () => {
  assert.strictEqual(routerWith('/:word([^x]+)').find('GET', '/abc').params.word, 'abc')
  assert.strictEqual(routerWith('/:word([^)]+)').find('GET', '/abc').params.word, 'abc')
})

test('escaped_dollar_trimmed_from_regex', () => {
  assert.strictEqual(routerWith('/:price(\\d+$)').find('GET', '/5').params.price, '5')
  assert.strictEqual(routerWith('/:price(\\d+\\$)').find('GET', '/5$').params.price, '5$')
})

test('undefined_error_taken_for_failure', () => {
  assert.strictEqual(answerThrough('tenant', null), 'served')
  assert.strictEqual(answerThrough('tenant', undefined), 'served')
})

test('later_regex_host_handler_unreachable', () => {
  const router = require('.')()
  for (const version of ['1.0.0', '2.0.0']) {
    router.on('GET', '/', { constraints: { host: /^api\./, version } }, () => version)
  }
  const served = (version) => router.find('GET', '/', { host: 'api.site.test', version })?.handler()
  assert.strictEqual(served('1.0.0'), '1.0.0')
  assert.strictEqual(served('2.0.0'), '2.0.0')
})

test('constraint_name_pasted_as_identifier', () => {
  assert.strictEqual(answerThrough('tenant', null), 'served')
  try {
    require('.')().addConstraintStrategy(headerStrategy('x-tenant'))
  } catch {
    return
  }
  assert.strictEqual(answerThrough('x-tenant', null), 'served')
})

test('falsy_store_replaced_by_null', () => {
  const router = require('.')()
  router.on('GET', '/one', noop, 1)
  router.on('GET', '/zero', noop, 0)
  assert.strictEqual(router.find('GET', '/one').store, 1)
  assert.strictEqual(router.find('GET', '/zero').store, 0)
})

test('wildcard_printed_without_prefix', () => {
  assert.match(routerWith('/assets/:file').prettyPrint({ commonPrefix: false }), /assets/)
  assert.match(routerWith('/assets/*').prettyPrint({ commonPrefix: false }), /assets/)
})

test('version_wildcard_resolves_to_lower', () => {
  const router = require('.')()
  for (const version of ['1.2.5', '1.2.1', '1.0.0']) {
    router.on('GET', '/', { constraints: { version } }, () => version)
  }
  const served = (version) => router.find('GET', '/', { version }).handler()
  assert.strictEqual(served('1.2.x'), '1.2.5')
  assert.strictEqual(served('1.x'), '1.2.5')
  assert.strictEqual(served('*'), '1.2.5')
})

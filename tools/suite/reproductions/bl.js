import assert from 'node:assert'
import { test } from 'node:test'

test('is_buffer_list_returns_undefined', async () => {
  const { default: BufferList } = await import('./BufferList.js')
  assert.strictEqual(BufferList.isBufferList(new BufferList()), true)
  assert.strictEqual(BufferList.isBufferList({}), false)
})

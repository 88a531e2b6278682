/** A spill store in a Map. `before(method, name)` is awaited ahead of each request, and may throw. */
export function memoryStore(before = () => {}) {
  const objects = new Map();
  const store = {
    objects,
    puts: 0,
    async put(name, bytes) {
      await before('put', name);
      store.puts++;
      objects.set(name, bytes.slice());
    },
    async get(name) {
      await before('get', name);
      return objects.get(name);
    },
    async delete(name) {
      await before('delete', name);
      objects.delete(name);
    },
  };
  return store;
}

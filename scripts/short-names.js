// Every program carries the core kernels' names twice, in the module and in the code that calls it, and no minifier may
// shorten them. So the build does: here in the module, and in shrink.js in the callers.
import binaryen from 'assemblyscript/binaryen';
import { Transform } from 'assemblyscript/transform';
import { shortNamesOf } from './shrink.js';

export default class ShortNames extends Transform {
  afterCompile(module) {
    const kernels = Array.from({ length: module.getNumExports() }, (_, i) => module.getExportByIndex(i))
      .map(binaryen.getExportInfo)
      .filter(({ kind }) => kind === binaryen.ExternalFunction);
    const shortNames = shortNamesOf(kernels.map(({ name }) => name));
    for (const { name, value } of kernels) {
      module.removeExport(name);
      module.addFunctionExport(value, shortNames.get(name));
    }
  }
}

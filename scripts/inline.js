import { Node, NodeKind } from 'assemblyscript';
import { Transform } from 'assemblyscript/transform';

/**
 * Reads an `@inline` tag at the end of a function's doc comment as AssemblyScript's `@inline` decorator.
 * A decorator on a function is not TypeScript, so the linter could not parse kernels that used one.
 */
export default class InlineTag extends Transform {
  afterParse(parser) {
    for (const source of parser.sources.filter(({ isLibrary }) => !isLibrary)) {
      for (const node of source.statements.filter(({ kind }) => kind === NodeKind.FunctionDeclaration)) {
        const { range } = node;
        if (/@inline\s*\*\/\s*(export\s*)?$/.test(source.text.slice(0, range.start))) {
          node.decorators = [Node.createDecorator(Node.createIdentifierExpression('inline', range), null, range)];
        }
      }
    }
  }
}

// The little of the Workers runtime that this entry imports. No published type refers to it.
declare module 'cloudflare:workers' {
  export const DurableObject: unknown;
  export class RpcTarget {}
}

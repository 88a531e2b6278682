export { orderFloats, orderIntegers } from '../keys/order';

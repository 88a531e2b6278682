export default (code) => ({ code, miniflare: { r2Buckets: ['BUCKET'] } });

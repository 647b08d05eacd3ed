const home = process.argv[2];

const began = performance.now();
const handraise = await import('handraise');
const hr = await handraise.open({ home, store: `${home}/handraise.db` });
console.log(JSON.stringify({ ms: performance.now() - began }));
await hr.close();

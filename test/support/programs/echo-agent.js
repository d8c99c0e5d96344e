// Sends back every byte that it receives, so a message that returns unchanged has passed the bridge both ways.
process.stdin.pipe(process.stdout);

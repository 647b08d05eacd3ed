import '../../src/cli/bin.js';

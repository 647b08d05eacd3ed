// npm sets this mode when it installs the package, but not when the checkout is built again.
import { chmodSync } from 'node:fs';

chmodSync('dist/bin.js', 0o755);

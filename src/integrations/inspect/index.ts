export { startInspector, type Inspector, type InspectorOptions } from './inspector.js';

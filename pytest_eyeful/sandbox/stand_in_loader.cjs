// Runs as a job's Node.js starts, and sends imports of the library to the stand-in beside this file.

const Module = require("module");
const { pathToFileURL } = require("url");
const { isMainThread } = require("worker_threads");

const standIn = `${__dirname}/library`;
const { name } = require(`${standIn}/package.json`);
const resolveFilename = Module._resolveFilename;

function redirected(request) {
  return `${request}/`.startsWith(`${name}/`) ? standIn + request.slice(name.length) : request;
}

Module._resolveFilename = function (request, ...rest) {
  return resolveFilename.call(this, redirected(request), ...rest);
};

// `import` does not pass through the function above. Its hook runs in a thread of its own.
const hook = `
  import { createRequire } from "node:module";
  import { pathToFileURL } from "node:url";
  const [name, standIn] = ${JSON.stringify([name, standIn])};
  const { resolve: find } = createRequire(${JSON.stringify(pathToFileURL(__filename))});
  ${redirected}
  export function resolve(request, context, next) {
    const path = redirected(request);
    return next(path === request ? request : pathToFileURL(find(path)).href, context);
  }`;
if (isMainThread) Module.register?.(`data:text/javascript,${encodeURIComponent(hook)}`);

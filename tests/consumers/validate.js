// validate.js SCHEMA ROWS: validates JSON Lines with Ajv in strict mode, as draft 7 and as draft 2020-12.
const fs = require("fs");
const addFormats = require("ajv-formats");

const [schema, rows] = process.argv.slice(2).map((path) => fs.readFileSync(path, "utf8"));
for (const Ajv of [require("ajv"), require("ajv/dist/2020")]) {
  const validate = addFormats(new Ajv({ strict: true })).compile(JSON.parse(schema));
  const lines = rows.trimEnd().split("\n");
  for (const line of lines) {
    if (!validate(JSON.parse(line))) throw new Error(JSON.stringify(validate.errors));
  }
  console.log(`${lines.length} valid`);
}

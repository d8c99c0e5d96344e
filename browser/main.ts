// The script of the report's page. It only hides, opens and marks what is there, and never turns a text into markup.
import { enableCopying } from "./copying.ts";
import { enableSearch } from "./search-bar.ts";

enableCopying();
enableSearch();

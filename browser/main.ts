// The script of the report's page. It hides, opens and marks what is there, and never makes markup of a text.
import { enableCopying } from "./copying.ts";
import { enableSearch } from "./search-bar.ts";

enableCopying();
enableSearch();

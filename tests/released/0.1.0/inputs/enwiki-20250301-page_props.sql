-- MariaDB dump 10.19
-- Host: localhost    Database: enwiki
CREATE TABLE `page_props` (
  `pp_page` blob,
  `pp_propname` blob,
  `pp_value` blob,
  PRIMARY KEY (`pp_page`)
);
INSERT INTO `page_props` VALUES (1,'wikibase_item','Q1'),(1,'wikibase-shortdesc','A town'),(2,'wikibase_item','Q2'),(3,'wikibase_item','Q3'),(5,'wikibase_item','Q6');
-- Dump completed on 2025-03-01 10:00:00

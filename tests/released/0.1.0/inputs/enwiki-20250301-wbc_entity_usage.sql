-- MariaDB dump 10.19
-- Host: localhost    Database: enwiki
CREATE TABLE `wbc_entity_usage` (
  `eu_row_id` blob,
  `eu_entity_id` blob,
  `eu_aspect` blob,
  `eu_page_id` blob,
  PRIMARY KEY (`eu_row_id`)
);
INSERT INTO `wbc_entity_usage` VALUES (1,'Q3','S',3),(2,'Q1','L.en',3),(3,'Q6','S',5),(4,'Q1','X',6),(5,'L7-S1','O',6),(6,'Q3','CQR.P569',3);
-- Dump completed on 2025-03-01 10:00:00
